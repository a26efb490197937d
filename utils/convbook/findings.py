"""How a lesson states what an experiment showed."""


def finding(claim: str, holds: object) -> None:
    """Print whether this run bears the claim out. It never raises: a learner may have changed the experiment."""
    print(f"✓ Confirmed: {claim}" if holds else f"✗ Not so in this run: {claim}")
