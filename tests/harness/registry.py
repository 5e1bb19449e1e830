"""A package registry on loopback that serves a folder, and lets clients cache what it serves."""
import socket

from .servers import Web


class Registry(Web):
    class Handler(Web.Handler):
        def end_headers(self):
            self.send_header("Cache-Control", "public, max-age=86400")
            super().end_headers()

    def __init__(self, folder):
        folder.mkdir()
        super().__init__(socket.create_server(("127.0.0.1", 0)), folder)
        self.site = folder
        self.host = f"127.0.0.1:{self.address[1]}"
        self.url = f"http://{self.host}"
        self.flags = ["--net", self.host]  # for a run that may reach it
