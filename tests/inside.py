"""A sandbox entry that runs whatever code it is sent, and answers with `result` or the exception."""


def serve(channel):
    while True:
        names = {"result": "done", "channel": channel}
        try:
            exec(channel.receive(), names)
            channel.send(str(names["result"]).encode())
        except Exception as error:  # noqa: BLE001
            channel.send(f"{type(error).__name__}: {error}".encode())
