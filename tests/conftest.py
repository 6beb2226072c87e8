from hypothesis import HealthCheck, settings

# Seeded, so that a run fails only if the code is wrong. `--hypothesis-profile=deep` searches further.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("deep", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile("seeded")
