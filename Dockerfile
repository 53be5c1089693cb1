FROM python:3.11-slim AS build
RUN python -m venv /opt/memory-service
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY sql sql
COPY memory_service memory_service
RUN /opt/memory-service/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home --home-dir /data memory
COPY --from=build /opt/memory-service /opt/memory-service
# The volume keeps the model, under .cache, and the embedded database if there is no other.
ENV PATH=/opt/memory-service/bin:$PATH MEMORY_HOME=/data/home MEMORY_JSON_LOGS=on
USER memory
WORKDIR /data
VOLUME /data
EXPOSE 7411
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:7411/health')"]
ENTRYPOINT ["memory-service"]
CMD ["serve", "--host", "0.0.0.0"]
