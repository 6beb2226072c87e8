---
# ansible-playbook --inventory HOSTS deploy/ansible/playbook.yml
- name: Roll out htcondor-log-exporter
  hosts: htcondor
  become: true
  gather_facts: false # Gathering needs Python on the hosts, and the role does not.
  roles:
    - htcondor_log_exporter
