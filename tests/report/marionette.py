"""Drives the system's Firefox by its own protocol, since Playwright works only with a build of its own."""

import contextlib
import json
import os
import socket
import subprocess
import time

# Firefox chooses a free port on the loopback. Offline, it asks no server for anything.
PREFERENCES = {"marionette.port": 0, "browser.offline": True, "network.manage-offline-status": False}


@contextlib.contextmanager
def session(folder):
    """Gives a function that sends one command, and returns its result."""
    profile = folder / "firefox"
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--offline", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, "HOME": str(folder)}, **quiet) as browser:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 180
            while not (port.exists() and port.read_text()):
                assert browser.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.2)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 180) as link, link.makefile("rb") as replies:

                def receive():
                    return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":")))))

                def send(name, **parameters):
                    message = json.dumps([0, 1, name, parameters]).encode()
                    link.sendall(b"%d:%s" % (len(message), message))
                    _, _, error, result = receive()
                    assert error is None, error
                    return result

                receive()
                send("WebDriver:NewSession")
                yield send
                send("Marionette:Quit")
                browser.wait(60)
        finally:
            browser.kill()
