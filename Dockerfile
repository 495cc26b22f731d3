# The tag follows the newest patch of Go.
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Go stamps the version from the clone, where what .dockerignore left out must not count as a change.
RUN git ls-files -z --deleted | git update-index -z --assume-unchanged --stdin || rm -rf .git
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/critbatch ./cmd/critbatch && mkdir /out/data

FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /out/critbatch /usr/local/bin/critbatch
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
WORKDIR /data
ENV CRITBATCH_DB=/data/critbatch.db CRITBATCH_LISTEN=0.0.0.0:8642
EXPOSE 8642
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["critbatch", "health"]
ENTRYPOINT ["critbatch"]
CMD ["serve"]
