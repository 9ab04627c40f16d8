# The docker sandbox's default image. An agent's program is added in a further layer.
FROM docker.io/library/node:24-bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates curl git procps \
    python-is-python3 python3 python3-pip python3-pytest python3-venv ripgrep \
  && rm -rf /var/lib/apt/lists/* \
  && mkdir /home/agent
ENV HOME=/home/agent
