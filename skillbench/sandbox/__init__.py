"""Where a model acts: a scratch folder, tools that cannot leave it, and checks on what was done there."""
