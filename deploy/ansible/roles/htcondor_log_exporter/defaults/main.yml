---
htcondor_log_exporter_deb: ""
htcondor_log_exporter_rpm: ""
htcondor_log_exporter_config: {}
