name: usefulness
clear_gain: 0.5
dimensions:
  correctness: Is what it says true, with nothing invented?
  completeness: Is everything there that the task calls for?
  conciseness: Is it free of padding and repetition?
  actionability: Could someone act on it without having to ask anything?
