title: Authentication failed
meaning: >-
  Two daemons share no method or credential by which one can prove who it is. Check the token, pool password or
  certificate, and the clocks.
variants:
  which_side:
    when: it is not known which side is at fault
    steps:
      - >-
        On {server}, `condor_status -master -af Name 'time()-LastHeardFrom'` shows which hosts still report: their age
        is under 300 s. If other clients do, mend {client}. If none does, mend {server}.
  no_token:
    when: the client has no token to offer
    steps:
      - >-
        Give {client} a token. On {client}, as root, `condor_token_list` must then show one whose issuer (`iss`) is what
        `condor_config_val TRUST_DOMAIN` gives on {server}.
  client_token:
    when: one client's token is rejected (IDTOKENS)
    steps:
      - >-
        Replace the token on {client}, where `condor_token_list` as root shows each one's end (`exp`), issuer (`iss`) and
        key (`kid`). The issuer must be what `condor_config_val TRUST_DOMAIN` gives on {server}. Compare the clocks too.
  new_token:
    when: the client needs a new token
    steps:
      - >-
        For a new token, run `condor_token_create -identity condor@$(condor_config_val UID_DOMAIN)` on {server} as root,
        or with the identity that your ALLOW settings expect. On {client}, save it for root alone in the folder that
        `condor_config_val SEC_TOKEN_SYSTEM_DIRECTORY` names.
  server_token:
    when: the server rejects everybody's token (IDTOKENS)
    steps:
      - >-
        On {server}, put the old signing key back, or issue all tokens anew, since a new key voids them. `ls -lL
        $(condor_config_val SEC_TOKEN_POOL_SIGNING_KEY_FILE)` shows when it changed.
      - >-
        On {server}, `condor_config_val -v TRUST_DOMAIN` must still be the tokens' issuer. On {client}, as root,
        `condor_token_list` shows it as `iss`, and as `exp` whether they have run out.
  client_password:
    when: one client's pool password is rejected (PASSWORD)
    steps:
      - >-
        Copy the pool password from {server} to {client}, if `sha256sum $(condor_config_val SEC_PASSWORD_FILE)`, as root,
        differs on {client} and {server}. Only root may read it.
  server_password:
    when: the server rejects everybody's pool password (PASSWORD)
    steps:
      - >-
        On {server}, put the old pool password back, or copy the new one to every host. `ls -lL $(condor_config_val
        SEC_PASSWORD_FILE)` shows when it changed. Only root may read it.
      - Compare `sha256sum $(condor_config_val SEC_PASSWORD_FILE)`, as root, on {client} and {server}.
  client_ssl:
    when: SSL fails for one client
    steps:
      - >-
        On {client}, add the server's authority to those that it trusts, or renew its own certificate.
        `condor_config_val -dump AUTH_SSL_CLIENT` names both. Check the clock too.
  server_ssl:
    when: SSL fails for everybody
    steps:
      - >-
        On {server}, renew the certificate that `condor_config_val AUTH_SSL_SERVER_CERTFILE` names. `openssl x509 -noout
        -dates -subject -issuer` shows from that file whether it has expired, or is for another name.
  other_method:
    when: another method fails, or the logs name none
    steps:
      - >-
        Give {client} and {server} a method in common; `condor_config_val -dump AUTHENTICATION_METHODS` shows theirs.
        Each needs its credential for it: for IDTOKENS, `condor_token_list` as root shows the client's. Compare the
        clocks too.
steps:
  - Run `condor_reconfig` on the host that you mended.
  - - >-
      On {client}, as root, `condor_ping -debug:D_SECURITY -address '{address}' DAEMON` shows each method tried, and
      whether it works now.
    - >-
      On {client}, as root, `condor_ping -debug:D_SECURITY -type COLLECTOR DAEMON` shows each method tried with the
      collector, and whether it works now.
