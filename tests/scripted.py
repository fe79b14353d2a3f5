"""A task folder with its own Dockerfile and `evaluate.sh`, whose score is the program's `x` plus 100."""

from tests.helpers import task_folder
from tests.services import BASE

DOCKERFILE = f"""
    FROM {BASE}
    WORKDIR /benchmark
    COPY . .
    RUN chmod +x evaluate.sh && echo 100 > /only-in-the-image
    ENTRYPOINT ["./evaluate.sh"]
"""
SCRIPT = """#!/bin/sh
set -e
echo started >> /tmp/log
. "$1"
[ "$2" = train ] || x=$((x - 1))
echo "{\\"status\\": \\"${status:-success}\\", \\"combined_score\\": $((x + $(cat /only-in-the-image))),
       \\"metrics\\": {\\"starts\\": $(wc -l < /tmp/log)}, \\"artifacts\\": {\\"files\\": \\"$(ls -A | xargs)\\"}}"
"""


def script_folder(path):
    task_folder(path, evaluator=None, start=None, initial_program_sh="x=1\n", **{"evaluator/evaluate_sh": SCRIPT})
    return task_folder(path, evaluator=None, start=None, **{"evaluator/Dockerfile": DOCKERFILE, "evaluator/_env": "k"})
