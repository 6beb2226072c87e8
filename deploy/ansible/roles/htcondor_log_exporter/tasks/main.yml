---
# Only `raw` and `script` run on the hosts. Other modules need a newer Python than Enterprise Linux 8 has.
- name: Ask for the kind of package, and the file name of the one that is installed
  ansible.builtin.raw: >-
    if [ -e /etc/debian_version ]; then
      echo kind=deb;
      dpkg-query --show --showformat '${db:Status-Status}=${Package}_${Version}_${Architecture}.deb\n' htcondor-log-exporter;
    else
      echo kind=rpm;
      rpm --query --queryformat 'installed=%{NAME}-%{VERSION}-%{RELEASE}.%{ARCH}.rpm\n' htcondor-log-exporter;
    fi || true
  register: htcondor_log_exporter_host
  changed_when: false
  check_mode: false

- name: Install the package
  vars:
    htcondor_log_exporter_kind: "{{ 'deb' if 'kind=deb' in htcondor_log_exporter_host.stdout_lines else 'rpm' }}"
    htcondor_log_exporter_file: "{{ lookup('ansible.builtin.vars', 'htcondor_log_exporter_' ~ htcondor_log_exporter_kind) }}"
    htcondor_log_exporter_installers:
      deb: dpkg --force-confold --install
      rpm: rpm --upgrade --oldpackage --replacepkgs
  block:
    - name: Make sure that there is a package for this host
      ansible.builtin.assert:
        that: htcondor_log_exporter_file | length > 0
        fail_msg: Set htcondor_log_exporter_{{ htcondor_log_exporter_kind }} to the file that `make packages` built.
        quiet: true

    # `script` copies any file to the host, and hands it to `executable`.
    - name: Copy the package and install it
      ansible.builtin.script:
        cmd: "{{ htcondor_log_exporter_file | quote }}"
        executable: "{{ htcondor_log_exporter_installers[htcondor_log_exporter_kind] }}"
      when: ('installed=' ~ htcondor_log_exporter_file | basename) not in htcondor_log_exporter_host.stdout_lines

- name: Check the configuration, write it, and reload
  ansible.builtin.script:
    cmd: configure.sh {{ lookup('ansible.builtin.template', 'config.yaml.j2') | b64encode }}
  register: htcondor_log_exporter_configured
  changed_when: "'has changed' in htcondor_log_exporter_configured.stdout"

- name: Enable the service, and see that it runs
  ansible.builtin.script:
    cmd: start.sh
  register: htcondor_log_exporter_started
  changed_when: "'has changed' in htcondor_log_exporter_started.stdout"
