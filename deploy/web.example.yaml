# Every key of the file for --web.config.file. Each section works alone, and paths are relative to this file.
# Other keys of Prometheus's exporter-toolkit are refused, such as curve_preferences and inline cert, key and client_ca.
tls_server_config:
  # Both are PEM. The certificate is followed by its chain, and the key has no passphrase.
  cert_file: exporter.crt
  key_file: exporter.key
  # NoClientCert (the default), RequireAndVerifyClientCert, or VerifyClientCertIfGiven, which also serves clients
  # without a certificate.
  client_auth_type: RequireAndVerifyClientCert
  # The authorities that sign the clients' certificates.
  client_ca_file: ca.crt
  # Exact DNS names, IP addresses, e-mail addresses or URIs. Other certificates get 403.
  client_allowed_sans: [prometheus.example.org]
  # These are the defaults, and the only two versions.
  min_version: TLS12
  max_version: TLS13
  # Go's names of the ECDHE suites with AES-GCM, ChaCha20 or CBC_SHA. Those of TLS 1.3 are always on.
  cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]
  prefer_server_cipher_suites: true

# Each user has the bcrypt hash of a password of at most 72 bytes. This one is of "change-me".
# Make your own with: htpasswd -nBC 10 '' | tr -d ':\n'
basic_auth_users:
  prometheus: $2b$10$5zUyUymJsOpOh1.HnySKf.wgLRG2R.STdz7HzG3eWRJCERYQ7BdMK

http_server_config:
  # HTTP/2 is not supported.
  http2: false
  headers:
    # This applies beside the status page's own policy. If it forbids that page's script, the page does not renew itself.
    Content-Security-Policy: frame-ancestors 'none'
    Strict-Transport-Security: max-age=31536000
    X-Content-Type-Options: nosniff
    X-Frame-Options: deny
    X-XSS-Protection: "0"

# One request every `interval`, with `burst` in reserve, for all clients together. Others get 429. Default: no limit.
rate_limit:
  interval: 100ms
  burst: 20
