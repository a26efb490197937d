import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from convbook.downloads import DOWNLOADS, download
from convbook.folders import DATA
from convbook.photos import load_photos


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Stands in for the flowers' host, with an archive of the same layout. Set `fault` to make it misbehave."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.add(DATA / "cutouts/fish", "flower_photos/daisy")
        archive.add(DATA / "cutouts/tool", "flower_photos/roses")
        archive.add(DATA / "README.md", "flower_photos/LICENSE.txt")
    body = file.getvalue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(404 if server.fault == "gone" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write({"cut off": body[:5000], "altered": body[::-1], "gone": b""}.get(server.fault, body))

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.fault, server.requests = None, 0
    address = f"http://127.0.0.1:{server.server_port}/flower_photos.tgz"
    monkeypatch.setitem(DOWNLOADS, "flowers", (address, hashlib.sha256(body).hexdigest()))
    monkeypatch.setenv("CONVBOOK_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_downloads_once(server):
    for _ in range(2):
        assert load_photos("flowers").labels == ["daisy"] * 9 + ["roses"] * 12
    assert server.requests == 1


@pytest.mark.parametrize(("fault", "message"), [("cut off", "failed"), ("gone", "failed"), ("altered", "checksum")])
def test_the_run_after_a_fault_is_right(server, fault, message):
    server.fault = fault
    with pytest.raises(OSError, match=message):
        load_photos("flowers")
    server.fault = None
    assert len(load_photos("flowers")) == 21


def test_a_damaged_download_is_fetched_again(server):
    download("flowers").write_bytes(b"damaged")
    assert len(load_photos("flowers")) == 21
    assert server.requests == 2
