"""From a case and an arm to an answer."""
