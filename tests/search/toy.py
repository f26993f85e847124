"""A stand-in for a model: a text's vector is the sum of random vectors for its words, and synonyms share one."""

import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from testgraph.textindex.meaning.encoder import Encoder

SYNONYMS = {"pet": "cat", "kitten": "cat", "teeth": "dentist", "boat": "ferry", "intolerance": "allergy"}


def toy_vector(text, salt="", size=256):
    words = [SYNONYMS.get(word, word) for word in re.findall(r"\w+", text.lower())] or [text]
    return sum(np.random.default_rng(zlib.crc32((salt + word).encode())).normal(size=size) for word in words)


class ToyEncoder(Encoder):
    batch_size = 8

    def __init__(self, identity="toy", size=256):
        self.identity, self.size, self.texts = identity, size, []

    def embed_texts(self, texts):
        self.texts += texts
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, query):
        return toy_vector(query, self.identity, self.size).astype(np.float32)


class ToyEndpoint(ThreadingHTTPServer):
    """The same, as an OpenAI-compatible endpoint on loopback. It holds texts with the word "slow" until `go` is set."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.status, self.reply, self.go = [], 200, None, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.go.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A test may kill the caller."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **body})
        if any("slow " in text for text in body["input"] if ": " in text):
            self.server.go.wait()
        data = [
            {"index": index, "embedding": toy_vector(text, body["model"]).tolist()}
            for index, text in enumerate(body["input"])
        ]
        self.send_response(400 if any("forbidden" in text for text in body["input"]) else self.server.status)
        self.end_headers()
        self.wfile.write(self.server.reply or json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *arguments):
        pass
