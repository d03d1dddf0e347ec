"""A stand-in for the Hub on loopback: just what huggingface_hub needs to create, upload and download."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.files, self.private = f"http://127.0.0.1:{self.server_port}", {}, {}

    def commit_of(self, key):
        return hashlib.sha1(repr(sorted(self.files[key].items())).encode()).hexdigest()


def described(path, content):
    return {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            asked = json.loads(body)
            key = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
            existed = key in hub.files
            hub.files.setdefault(key, {})
            hub.private.setdefault(key, asked.get("private") or asked.get("visibility") == "private")
            return self.reply(
                {"url": f"{hub.url}/{'datasets/' * (key[0] == 'dataset')}{key[1]}"}, 409 if existed else 200
            )
        found = re.fullmatch(r"(?:/api)?(?:/(model|dataset)s)?/([^/]+/[^/]+)(?:/([^/]+)/[^/]+/?(.*))?", path)
        key = found and (found[1] or "model", found[2])
        if key not in hub.files:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        return self.on_repository(key, found[3], found[4], body)

    do_HEAD = do_POST = do_GET

    def on_repository(self, key, action, name, body):
        hub, files, commit = self.server, self.server.files[key], self.server.commit_of(key)
        if action == "preupload":
            asked = json.loads(body)["files"]
            return self.reply(
                {
                    "files": [
                        {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in asked
                    ]
                }
            )
        if action == "commit":
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
            return self.reply(
                {
                    "commitUrl": f"{hub.url}/{key[1]}/commit/{hub.commit_of(key)}",
                    "commitOid": hub.commit_of(key),
                }
            )
        if action in (None, "revision"):
            siblings = [{"rfilename": path} for path in files]
            return self.reply(
                {"id": key[1], "sha": commit, "private": hub.private[key], "siblings": siblings}
            )
        if action == "paths-info":
            return self.reply(
                [described(path, files[path]) for path in files if path in unquote(body.decode())]
            )
        if action == "tree":
            inside = [path for path in files if not name or path.startswith(f"{name}/")]
            folders = [
                {"type": "directory", "path": p, "oid": commit}
                for p in {path.rpartition("/")[0] for path in inside} - {"", name}
            ]
            shown = [
                p for p in inside if "recursive=true" in self.path.lower() or p.rpartition("/")[0] == name
            ]
            if inside or not name:
                return self.reply(folders + [described(path, files[path]) for path in shown])
        if action == "resolve" and name in files:
            first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "bytes=0-")).groups()
            part = files[name][int(first) : int(last) + 1 if last else None]
            return self.reply(
                part,
                206 if "Range" in self.headers else 200,
                X_Repo_Commit=commit,
                ETag=described(name, files[name])["oid"],
            )
        return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
