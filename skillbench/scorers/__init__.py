"""A scorer grades an exhibit, which holds no arm, model or skill."""
