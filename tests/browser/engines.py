"""Chromium, Firefox and WebKit behind one interface, using only installed browsers.

Playwright drives only its own builds of the last two, so Firefox is driven through its built-in
Marionette server, and WebKit through Selenium and the system's driver.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from selenium.webdriver import WebKitGTK, WebKitGTKOptions, WebKitGTKService

WINDOW_WIDTH, WINDOW_HEIGHT = 1400, 1100
FIREFOX_PREFERENCES = {
    "marionette.port": 0,  # any free port
    "network.dns.disabled": True,  # the site is on loopback, so Firefox needs no DNS
}


class PlaywrightDriver:
    def __init__(self, page):
        self.page = page

    def navigate(self, url):
        self.page.goto(url)

    def evaluate(self, function, argument=None):
        """Call the JavaScript ``function`` with ``argument``, and return its awaited result."""
        return self.page.evaluate(function, argument)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end)
        self.page.mouse.up()


class WebDriver:
    """The interface of ``PlaywrightDriver``, over W3C WebDriver with Selenium's command names."""

    def __init__(self, send_command):
        self.send_command = send_command

    def navigate(self, url):
        self.send_command("get", {"url": url})

    def evaluate(self, function, argument=None):
        script = f"""const [argument, done] = arguments;
            (async () => ({function})(argument))().then(
                value => done({{value: JSON.stringify(value ?? null)}}),
                error => done({{error: String(error)}}));"""
        response = self.send_command(
            "w3cExecuteScriptAsync", {"script": script, "args": [argument]}
        )
        assert "error" not in response, response["error"]
        return json.loads(response["value"])

    def drag(self, start, end):
        start_move, end_move = (
            {"type": "pointerMove", "x": int(x), "y": int(y)} for x, y in (start, end)
        )
        pointer_down, pointer_up = (
            {"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")
        )
        mouse_source = {"type": "pointer", "id": "mouse", "parameters": {"pointerType": "mouse"}}
        self.send_command(
            "actions",
            {
                "actions": [
                    mouse_source | {"actions": [start_move, pointer_down, end_move, pointer_up]}
                ]
            },
        )


@contextmanager
def run_in_background(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def launch_firefox(executable, profile_directory):
    preference_lines = (
        f'user_pref("{key}", {json.dumps(value)});' for key, value in FIREFOX_PREFERENCES.items()
    )
    Path(profile_directory, "user.js").write_text("\n".join(preference_lines))
    marionette_name_by_command = {
        "get": "Navigate",
        "w3cExecuteScriptAsync": "ExecuteAsyncScript",
        "actions": "PerformActions",
    }
    with ExitStack() as stack:
        command = [
            executable,
            "--headless",
            "--marionette",
            "--no-remote",
            "--profile",
            profile_directory,
        ]
        process = stack.enter_context(run_in_background(*command, stdout=subprocess.DEVNULL))
        port_file, deadline = (
            Path(profile_directory, "MarionetteActivePort"),
            time.monotonic() + 180,
        )
        while not (port_file.is_file() and port_file.read_text()):
            assert process.poll() is None, "Firefox exited during start-up"
            assert time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.1)
        address = ("127.0.0.1", int(port_file.read_text()))
        connection = stack.enter_context(socket.create_connection(address, timeout=90))
        response_stream = stack.enter_context(connection.makefile("rb"))

        def receive_message():
            """Read one message, framed as ``length:json``."""
            length_digits = b""
            while (digit := response_stream.read(1)).isdigit():
                length_digits += digit
            return json.loads(response_stream.read(int(length_digits)))

        def send_command(command_name, parameters):
            message = json.dumps(
                [
                    0,
                    0,
                    f"WebDriver:{marionette_name_by_command.get(command_name, command_name)}",
                    parameters,
                ]
            ).encode()
            connection.sendall(b"%d:%s" % (len(message), message))
            *_, error, result = receive_message()
            assert not error, error
            return (result or {}).get("value")

        receive_message()  # the handshake
        send_command("NewSession", {"timeouts": {"script": 60_000, "pageLoad": 60_000}})
        send_command("SetWindowRect", {"width": WINDOW_WIDTH, "height": WINDOW_HEIGHT})
        yield WebDriver(send_command)


@contextmanager
def launch_webkit(driver_path, xvfb_path):
    xvfb_command = [
        xvfb_path,
        "-displayfd",
        "1",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        f"{WINDOW_WIDTH}x{WINDOW_HEIGHT}x24",
    ]
    with run_in_background(*xvfb_command, stdout=subprocess.PIPE, text=True) as xvfb_process:
        options = WebKitGTKOptions()
        options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
        options.add_argument("--automation")
        environment = os.environ | {
            "DISPLAY": f":{xvfb_process.stdout.readline().strip()}",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",  # CI has no GPU
        }
        # Given the driver's path, Selenium does not download one.
        with WebKitGTK(options, WebKitGTKService(driver_path, env=environment)) as browser:
            browser.set_script_timeout(60)
            browser.set_window_size(WINDOW_WIDTH, WINDOW_HEIGHT)
            yield WebDriver(
                lambda command_name, parameters: browser.execute(command_name, parameters)["value"]
            )
