# Vise with Go's back ends and a browser. docs/install.md says how to run it. Add your own toolchains to the second stage.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /vise ./cmd/vise

FROM golang:1.26-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends chromium fonts-dejavu-core && rm -rf /var/lib/apt/lists/*
COPY --from=build /vise /usr/local/bin/vise
RUN useradd --create-home --uid 1000 vise
USER vise
ENV GOPATH=/home/vise/go
RUN vise doctor --install go
WORKDIR /workspace
ENTRYPOINT ["vise"]
CMD ["mcp", "--workspace", "/workspace"]
