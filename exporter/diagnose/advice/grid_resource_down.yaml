title: A grid resource is down
meaning: The gridmanager gets no answer from a remote schedd, compute element or cloud, so the jobs for it wait.
unnamed: {host: the resource, peer: the access point}
steps:
  - >-
    Have the service on {host} started, or the way to it from {peer} opened. The gridmanager asks again every 5 minutes,
    and the jobs then go on by themselves.
  - >-
    On {peer}, `condor_q -allusers -grid` lists the jobs that wait. An expired token or proxy of their owner makes a
    resource look down too.
