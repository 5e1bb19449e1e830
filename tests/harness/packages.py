"""Tiny packages in each ecosystem's format, and registries of them that are plain files."""
import base64
import hashlib
import io
import json
import tarfile
import zipfile

from .world import put


def write_tar(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def publish_npm(site, url, name):
    """The package exports its own name."""
    manifest = {"name": name, "version": "1.0.0"}
    archive = write_tar(site / f"{name}.tgz", {"package/package.json": json.dumps(manifest),
                                               "package/index.js": f"module.exports = '{name}'\n"})
    digest = base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()
    manifest["dist"] = {"tarball": f"{url}/{name}.tgz", "integrity": f"sha512-{digest}"}
    put(site / name, json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest},
                                 "time": {"1.0.0": "2020-01-01T00:00:00.000Z"}}))


def publish_go(site, name):
    """The module example.org/NAME has a constant Name."""
    module, versions = f"example.org/{name}", site / f"example.org/{name}/@v"
    put(versions / "list", "v1.0.0\n")
    put(versions / "v1.0.0.info", '{"Version":"v1.0.0"}')
    put(versions / "v1.0.0.mod", f"module {module}\n")
    write_zip(versions / "v1.0.0.zip", {f"{module}@v1.0.0/go.mod": f"module {module}\n",
                                        f"{module}@v1.0.0/a.go": f'package {name}\nconst Name = "{name}"\n'})


def publish_wheel(site, name):
    """The module has a variable `name`. Returns the wheel's path in the site, whose index is simple/."""
    info, file = f"{name}-1.0.dist-info", f"{name}-1.0-py3-none-any.whl"
    files = {f"{name}.py": f"name = '{name}'\n",
             f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
             f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    digest = hashlib.sha256(write_zip(site / file, files).read_bytes()).hexdigest()
    put(site / f"simple/{name}/index.html", f'<!DOCTYPE html><a href="/{file}#sha256={digest}">{file}</a>')
    return file


def publish_crate(site, url, name):
    """The crate, whose name has four letters or more, has a constant NAME. The site's index is index/."""
    archive = write_tar(site / f"crates/{name}/1.0.0/download", {
        f"{name}-1.0.0/Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\n',
        f"{name}-1.0.0/src/lib.rs": f'pub const NAME: &str = "{name}";\n'})
    put(site / "index/config.json", json.dumps({"dl": f"{url}/crates"}))
    put(site / "index" / name[:2] / name[2:4] / name, json.dumps(
        {"name": name, "vers": "1.0.0", "deps": [], "features": {},
         "cksum": hashlib.sha256(archive.read_bytes()).hexdigest()}) + "\n")


class Untouched:
    """Asserts that what happens in its `with` leaves the folders as they were. They must hold something."""

    def __init__(self, *folders):
        self._folders = folders

    def _state(self):
        return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
                for top in self._folders for path in top.rglob("*")}

    def __enter__(self):
        self._before = self._state()
        assert all(any(top.iterdir()) for top in self._folders)

    def __exit__(self, failure, *_):
        assert failure or self._state() == self._before
