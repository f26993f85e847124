FROM python:3.11-slim
WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . && useradd --system testgraph && install -d -o testgraph -m 700 /data
USER testgraph
WORKDIR /data
ENV TESTGRAPH_HOME=/data HF_HOME=/data/huggingface
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
CMD ["testgraph", "serve", "--host", "0.0.0.0"]
