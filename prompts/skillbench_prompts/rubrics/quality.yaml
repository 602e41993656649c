name: quality
clear_gain: 1  # 4 points of the total of 20
dimensions:
  coverage: Is every part of the task taken up?
  specificity: Does it give real commands, formats and values, rather than generalities?
  correctness: Is what it says true, and would it work?
  completeness: Could someone act on it without having to ask anything?
