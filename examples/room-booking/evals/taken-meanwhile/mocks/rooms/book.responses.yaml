- match: {room: Birch}
  result: Birch was booked by someone else a moment ago.
  error: true
- result: Booked {{input.room}}. The booking code is BK-2042.
