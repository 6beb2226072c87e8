"""Faults that have a history or company, and controls that look like faults."""

from signal import SIGSEGV
from time import sleep

from tests.e2e.pool import HOME, Pool
from tests.e2e.troubles.steps import SMALL, WORKERS, behind_broker, reconfigure, start, up

_QUICK = "NEGOTIATOR_INTERVAL = 10\n"


def _on_each(pool: Pool, jobs: int, seconds: int, *more: str) -> None:
    for worker in WORKERS:
        pool.submit(jobs, seconds, *more, f'requirements=Machine=="{pool.name(worker)}"')


def _wrapper(pool: Pool, host: str, body: str) -> None:
    pool.shell(host, rf"printf '#!/bin/sh\n{body}\n' >wrapper.new; chmod 755 wrapper.new; mv wrapper.new wrapper")


def _up_with_wrapper(pool: Pool, host: str, body: str) -> None:
    pool.boot(SMALL + _QUICK, **{host: f"USER_JOB_WRAPPER = {HOME}/wrapper"})
    _wrapper(pool, host, body)
    start(pool)


def _drain(pool: Pool) -> None:
    pool.wait_for(lambda: not pool.run("ap", "condor_q", "-allusers", "-af", "ProcId"), "the jobs to end", 90)


def black_hole_after_good_runs(pool: Pool) -> None:
    _up_with_wrapper(pool, "ep2", 'exec "$@"')
    _on_each(pool, 8, 2)
    _drain(pool)
    _wrapper(pool, "ep2", "sleep 3; exit 127")
    pool.submit(20, 12)
    sleep(50)


def black_hole_mended(pool: Pool) -> None:
    _up_with_wrapper(pool, "ep", "exit 127")
    _on_each(pool, 6, 2)
    _drain(pool)
    _wrapper(pool, "ep", 'exec "$@"')
    _on_each(pool, 6, 12)
    _drain(pool)
    sleep(5)


def slot_user_unknown(pool: Pool) -> None:
    users = "".join(f"{slot}_USER = cndrusr\n" for slot in ("SLOT1", "SLOT1_1", "SLOT1_2", "NOBODY_SLOT"))
    up(pool, _QUICK, ep2=f"{users}STARTER_ALLOW_RUNAS_OWNER = false\nUID_DOMAIN = workers.example.org")
    pool.submit(12, 12)
    sleep(70)


def execute_removed_and_user_holds(pool: Pool) -> None:
    up(pool, _QUICK)
    pool.shell("ep2", "rm -r execute")
    pool.submit(6, 1, "transfer_output_files=never.out")
    pool.submit(8, 12)
    sleep(75)


def black_hole_and_user_holds(pool: Pool) -> None:
    up(pool, _QUICK, ep=f"USER_JOB_WRAPPER = {HOME}/no-such-wrapper")
    pool.submit(6, 1, "transfer_input_files=gone.dat", "skip_filechecks=true")
    pool.submit(8, 12)
    sleep(75)


def executable_missing_everywhere(pool: Pool) -> None:
    up(pool, _QUICK)
    _on_each(pool, 6, 1, "executable=/opt/apps/simulate")
    sleep(60)


def url_dead_with_secret(pool: Pool) -> None:
    """The access point's web server answers 404; a closed port is retried for minutes. The secrets are made up."""
    up(pool, _QUICK)
    pool.spawn("ap", "python3", "-m", "http.server", "-d", f"{HOME}/jobs", "8099")
    url = f"http://alice:hunter2pass@{pool.name('ap')}:8099/in.dat?access_token=madeuptoken123"
    _on_each(pool, 4, 1, f"transfer_input_files={url}")
    sleep(75)


def worker_policy_holds(pool: Pool) -> None:
    """Both workers hold jobs that pass a limit, as `use POLICY : HOLD_IF_MEMORY_EXCEEDED` does."""
    policy = (
        "OVER = (time() - JobStart > 5) =?= true\nPREEMPT = $(OVER)\nWANT_HOLD = $(OVER)\n"
        'WANT_HOLD_REASON = "memory usage exceeded request_memory"\nWANT_SUSPEND = false\nPOLLING_INTERVAL = 2\n'
    )
    up(pool, _QUICK + policy)
    _on_each(pool, 4, 300)
    sleep(70)


def daemon_list_typo(pool: Pool) -> None:
    pool.up(SMALL, ep2="DAEMON_LIST = MASTER STRATD")
    sleep(60)


def boolean_misspelt(pool: Pool) -> None:
    up(pool)
    reconfigure(pool, "cm", "NEGOTIATOR_CONSIDER_PREEMPTION = flase")
    sleep(60)


def schedd_expression_broken(pool: Pool) -> None:
    up(pool, _QUICK)
    reconfigure(pool, "ap", "SYSTEM_PERIODIC_REMOVE = (JobStatus == 5 && \nPERIODIC_EXPR_INTERVAL = 10")
    pool.submit(4, 12)
    sleep(50)


def negotiator_crashes(pool: Pool) -> None:
    up(pool, _QUICK)
    pool.submit(8, 12)
    for _ in range(3):
        sleep(22)
        pool.kill("cm", "negotiator", SIGSEGV)
    sleep(5)


def negotiator_walled_off(pool: Pool) -> None:
    """The manager's new connections to the access point are dropped; the other direction works."""
    up(pool, _QUICK + "NEGOTIATOR_TIMEOUT = 10")
    pool.block("ap", "tcp dport 9618 drop", "cm")
    pool.submit(4, 12)
    sleep(80)


def own_broker_stopped(pool: Pool) -> None:
    behind_broker(pool, "$(COLLECTOR_HOST)")
    start(pool)
    pool.submit(4, 2)
    _drain(pool)
    pool.admin("cm", "condor_off", "-daemon", "collector")
    pool.submit(2, 2)
    sleep(75)


def healthy_transfers_interrupted(pool: Pool) -> None:
    """People remove, vacate and hold jobs while a slow plug-in fetches their input or stores their output."""
    pool.boot(SMALL + _QUICK + f"FILETRANSFER_PLUGINS = {HOME}/slow")
    plugin = (
        '#!/bin/sh\nif [ "$1" = -classad ]; then\n'
        "echo 'PluginVersion = \"1\"'; echo 'PluginType = \"FileTransfer\"'; echo 'SupportedMethods = \"slow\"'\n"
        'exit; fi\nsleep 25\ncase "$1" in slow:*) echo data >"$2";; esac\necho "TransferSuccess = true"\n'
    )
    for host in pool.hosts:
        (pool.home(host) / "slow").write_text(plugin)
        (pool.home(host) / "slow").chmod(0o755)
    start(pool)
    output = ("executable=/bin/touch", "arguments=out.dat", "transfer_output_files=out.dat")
    pool.submit(2, 1, "transfer_input_files=slow://store/in.dat")
    pool.submit(2, 1, *output, "output_destination=slow://store/")
    pool.wait_for(lambda: pool.run("ap", "condor_q", "-allusers", "-af", "JobStatus").split() == ["2"] * 4, "jobs", 60)
    sleep(8)
    pool.admin("ap", "condor_rm", "1.0", "2.0")
    pool.admin("ap", "condor_vacate_job", "1.1")
    pool.admin("ap", "condor_hold", "2.1")
    sleep(65)


def healthy_checkpoints_and_dag(pool: Pool) -> None:
    """Jobs that checkpoint themselves with status 85, jobs of the local universe, and a DAG."""
    up(pool, _QUICK)
    script = r"#!/bin/sh\necho x >>state\nsleep 3\n[ $(wc -l <state) -ge 4 ] || exit 85\n"
    pool.shell("ap", f"printf '{script}' >jobs/steps; chmod 755 jobs/steps")
    checkpoints = ("checkpoint_exit_code=85", "transfer_checkpoint_files=state", "should_transfer_files=yes")
    pool.submit(6, 0, f"executable={HOME}/jobs/steps", "transfer_executable=true", *checkpoints)
    pool.submit(2, 2, "universe=local")
    node = r"executable=/bin/sleep\narguments=1\ntransfer_executable=false\nrequest_memory=32\nqueue\n"
    pool.shell("ap", rf"cd jobs; printf '{node}' >n.sub; printf 'JOB A n.sub\nJOB B n.sub\nPARENT A CHILD B\n' >d.dag")
    pool.shell("ap", "cd jobs; setpriv --reuid=nobody --regid=nogroup --clear-groups condor_submit_dag d.dag")
    sleep(80)


def healthy_rank_preemption(pool: Pool) -> None:
    """Urgent jobs push others out, and a few jobs exit with 1 on whichever worker has room."""
    up(pool, _QUICK + "RANK = TARGET.Urgent =?= true\nNUM_SLOTS = 2\nNUM_SLOTS_TYPE_1 = 0\nMAXJOBRETIREMENTTIME = 0")
    pool.submit(4, 35)
    sleep(18)
    pool.submit(4, 3, "+Urgent=true", "accounting_group=urgent")
    pool.submit(3, 0, "executable=/bin/false")
    pool.submit(8, 2)
    sleep(75)


def healthy_fast_shutdowns(pool: Pool) -> None:
    """Each host but the manager is stopped fast under running jobs, and started again."""
    up(pool, _QUICK)
    pool.submit(4, 45)
    sleep(18)
    for host in (*WORKERS, "ap"):
        pool.admin(host, "condor_off", "-fast", "-master")
        sleep(8)
        pool.start(host)
        sleep(8)
    sleep(45)
