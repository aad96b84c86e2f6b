"""A stand-in OpenID Connect provider on loopback, which also answers as GitHub's OAuth does."""

import json
import secrets
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

from tests.support.http_server import LoopbackServer

CLIENT_ID, CLIENT_SECRET = "agentweaver", "stand-in-client-secret-0123456789abcdef"


class IdentityProvider(LoopbackServer):
    """Vouches for ``person`` without asking. ``claims`` overrides what the ID token says."""

    def __init__(self):
        super().__init__(Handler)
        self.person = {
            "sub": "1815",
            "preferred_username": "ada",
            "email": "ada@example.com",
            "email_verified": True,
        }
        self.claims, self.error, self.is_down = {}, "", False
        self.grants, self.tokens = {}, set()
        self.start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        person = server.person
        if server.is_down:
            self.answer({}, 503)
        elif address.path == "/.well-known/openid-configuration":
            names = ["authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri"]
            self.answer({"issuer": server.url, **{n: f"{server.url}/{n}" for n in names}})
        elif address.path == "/authorization_endpoint":
            asked, code = dict(parse_qsl(address.query)), secrets.token_hex()
            server.grants[code] = asked
            result = {"error": server.error} if server.error else {"code": code}
            query = urlencode({**result, "state": asked["state"]})
            self.answer({}, 302, Location=f"{asked['redirect_uri']}?{query}")
        elif self.headers.get("Authorization", "").partition(" ")[2] not in server.tokens:
            self.answer({}, 401)
        elif address.path == "/user":
            self.answer({"id": int(person["sub"]), "login": person["preferred_username"]})
        elif address.path == "/user/emails":
            email = {"email": person["email"], "verified": person["email_verified"]}
            self.answer([{**email, "primary": True}])
        else:
            self.answer(person)

    def do_POST(self):
        server = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = server.grants.pop(form["code"], None)
        digest = sha256(form.get("code_verifier", "").encode()).digest()
        proof = urlsafe_b64encode(digest).rstrip(b"=").decode()
        if (
            asked is None
            or (form["client_id"], form["client_secret"]) != (CLIENT_ID, CLIENT_SECRET)
            or form["redirect_uri"] != asked["redirect_uri"]
            or ("openid" in asked["scope"] and asked.get("code_challenge") != proof)
        ):
            return self.answer({"error": "invalid_grant"}, 400)
        server.tokens.add(token := secrets.token_hex())
        claims = {"iss": server.url, "aud": CLIENT_ID, "exp": int(time.time()) + 60}
        id_token = jwt.encode(server.person | claims | server.claims, CLIENT_SECRET)
        return self.answer({"access_token": token, "token_type": "Bearer", "id_token": id_token})

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
