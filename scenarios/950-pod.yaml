# One Atlas 950 pod: 64 ranks on 8 boards. A board is a full mesh of 8, and counts as a server.
product: 950dt
servers: 8
