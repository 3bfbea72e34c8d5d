using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (services = [(name = "main", worker = (
  modules = [
    (name = "main.js", esModule = embed "cloudflare/main.js"),
    (name = "core.wasm", wasm = embed "cloudflare/core.wasm"),
  ],
  compatibilityDate = "2025-08-15",
))]);
