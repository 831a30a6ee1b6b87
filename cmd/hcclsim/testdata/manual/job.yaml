apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  containers:
    - name: train
      command: [torchrun, train.py]
      env:
        - {name: HCCL_CONNECT_TIMEOUT, value: "1200"}
