# Bruck's algorithm with three peers at once: it takes half the steps of NHR, and pays for more streams.
# It is written for any count of ranks n. In each step every rank r sends slices to the ranks of `to`.
# Numbers wrap round, k counts a repeat from 0, and run(first, count, stride) lists several.
version: 1
name: bruck4

let:
  rounds: log(n, 4)
  near: pow(4, k)              # the distance to the first peer grows in an allgather,
  far: pow(4, rounds - 1 - k)  # and shrinks in a reducescatter

reducescatter:
  - repeat: rounds
    transfers:
      - to: run(r - far, min(3, (n - 1) / far), -far)
        slices: run(to, min(far, n - (r - to) % n), -1)
        reduce: true

allgather:
  - repeat: rounds
    transfers:
      - to: run(r + near, min(3, (n - 1) / near), near)
        slices: run(r, min(near, n - (to - r) % n), -1)

# With no allreduce of its own, it runs the two in turn.
