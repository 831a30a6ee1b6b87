# Written by `go test ./planner/step -run TestFittedCosts -update`. costs.go has the units.
a2:
    source: '64 runs: the README of Ascend/MindSpeed-LLM, 2024'
    costs:
        attention: 190
        fused_hiding: 0.495
        loss: 73.3
        matmul: 292
        operator: 12
        straggling: 0.0114
        vector: 901
    spread: 0.119
    most_ranks: 128
a3:
    source: '24 runs: Qwen3 runs in Kingsley-Yoimiya/lab-workspace, 2026'
    costs:
        attention: 174
        loss: 37.1
        matmul: 315
        operator: 12.7
        straggling: 0.0187
        vector: 908
    spread: 0.107
    most_ranks: 128
a100:
    source: '70 runs: VIA-Research/vTrain, and Korthikanti et al. 2022'
    costs:
        matmul: 278
        operator: 7.3
        straggling: 0.00341
        vector: 1670
    spread: 0.0911
    most_ranks: 512
b200:
    source: '31 runs: MooreThreads/SimuMax, release 1.2'
    costs:
        attention: 984
        matmul: 1100
        operator: 18.3
        step_overhead: 21.8
        vector: 4750
    spread: 0.0882
    most_ranks: 8
