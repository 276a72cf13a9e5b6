FROM python:3.12-slim AS build
RUN python -m venv /opt/bob
COPY . /source
RUN /opt/bob/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home bob && install -d -o bob -g bob -m 700 /data /models
COPY --from=build /opt/bob /opt/bob
ENV PATH=/opt/bob/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    BOB_DATA_DIR=/data \
    BOB_HTTP_HOST=0.0.0.0 \
    HF_HOME=/models
USER 10001
WORKDIR /home/bob
VOLUME ["/data", "/models"]
EXPOSE 8484
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('BOB_HTTP_PORT') or 8484), timeout=10); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["bob"]
CMD ["run"]
