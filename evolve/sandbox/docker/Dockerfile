# One image for each sandbox profile. They share every layer down to the profile's own libraries.
ARG BASE=python:3.11-slim
FROM $BASE
LABEL othello-arena=image
RUN command -v g++ || (apt-get update && apt-get install -y --no-install-recommends g++ && apt-get clean)
RUN python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PYTHONPATH=/opt/evolve PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

ARG COMMON
RUN pip install $COMMON
ARG LIBRARIES
RUN [ -z "$LIBRARIES" ] || pip install $LIBRARIES

COPY root /
COPY profile.json /opt/
RUN python -m evolve.sandbox.docker.finish_image /opt/profile.json
