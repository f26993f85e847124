"""gunicorn's settings for `serve`."""

worker_class = "uvicorn_worker.UvicornWorker"
control_socket_disable = True
loglevel = "warning"
keepalive = 75  # longer than clients' own, so that the server is not the one to close a connection about to be reused
graceful_timeout = 30
timeout = 120
