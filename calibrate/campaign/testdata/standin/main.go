// Command standin is hccl_test for tests: it has the same flags, size rules, output and failures, and made-up times.
// The name that it is started under gives the op.
//
//	STANDIN_FAIL=WAY      fail in one of the ways below
//	STANDIN_ONLY=PROGRAM  fail only under this name
//	STANDIN_RECORD=DIR    each rank writes its variables to DIR/PID
//
// A time is 20 us and the size at 100 GB/s, or four fifths of that if HCCL_ALGO is set.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const rowFormat = "%-17d | %-14.2f | %-20.5f | %s\n"

func main() {
	program, rank, ranks := filepath.Base(os.Args[0]), launcherNumber("PMI_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"),
		launcherNumber("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_NTASKS")
	if dir := os.Getenv("STANDIN_RECORD"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(os.Getpid())), []byte(strings.Join(os.Environ(), "\n")), 0o600); err != nil {
			panic(err)
		}
	}
	if rank == 0 {
		// MPICH's mpirun dies of SIGPIPE if the ranks have ended before it passes on the end of its input.
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	way := os.Getenv("STANDIN_FAIL")
	if cmp.Or(os.Getenv("STANDIN_ONLY"), program) != program {
		way = ""
	}
	flags := flag.NewFlagSet(program, flag.ContinueOnError)
	first, last, factor := flags.Int64("b", 64<<20, ""), flags.Int64("e", 64<<20, ""), flags.Int64("f", 0, "")
	timed, warmUps, perHost := flags.Int("n", 20, ""), flags.Int("w", 10, ""), flags.Int64("p", 8, "")
	dtype := flags.String("d", "fp32", "")
	flags.Int("c", 1, "")
	if flags.Parse(os.Args[1:]) != nil || flags.NArg() > 0 {
		way = "flag"
	} else if *dtype == "bf16" || *factor < 2 || *first > *last || ranks%*perHost != 0 {
		way = "value"
	}
	failEarly(way, rank)
	if !slices.Contains([]string{"all_reduce_test", "reduce_test", "broadcast_test"}, program) {
		*first, *last = adjust(*first, ranks), adjust(*last, ranks)
	}
	if rank == 0 {
		fmt.Printf("the minbytes is %d, maxbytes is %d, iters is %d, warmup_iters is %d\n", *first, *last, *timed, *warmUps)
	}
	for size := *first; size <= *last; size *= *factor {
		us := 20 + float64(size)/1e5
		if os.Getenv("HCCL_ALGO") != "" {
			us *= 0.8
		}
		if size > *first {
			failLate(way)
		}
		if way == "wrong" && rank == ranks-1 {
			fmt.Printf("total err is 3\nlocal rank_id %d, check result failed, "+rowFormat, rank, size, us, float64(size)/us/1000, "failed")
		}
		if rank == 0 && size == *first {
			fmt.Println("data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:")
		}
		if rank == 0 {
			fmt.Printf(rowFormat, size, us, float64(size)/us/1000, "success")
		}
	}
}

func launcherNumber(names ...string) int64 {
	for _, name := range names {
		if number, err := strconv.ParseInt(os.Getenv(name), 10, 64); err == nil {
			return number
		}
	}
	panic("started without a launcher")
}

func adjust(size, ranks int64) int64 {
	if size = max(size, ranks); size > 16<<20 {
		return size - size%(512*ranks)
	}
	return size - size%ranks
}

func exit(status int, lines ...string) {
	fmt.Println(strings.Join(lines, "\n"))
	os.Exit(status)
}

func failEarly(way string, rank int64) {
	switch way {
	case "flag":
		exit(255, "invalid option", "This is an error in parse_cmd_line.")
	case "value":
		exit(255, "Error: [-d,--datatype] is invalid.", "This is an error in check_cmd_line.")
	case "device":
		exit(107001%256, "acl interface return err ./common/src/hccl_test_common.cc:500, retcode: 107001.", "This is an error in device_init.")
	case "variable":
		exit(0, "Check whether HCCL_BUFFSIZE is valid.", "This is an error in get_env.")
	case "rootinfo":
		if rank == 0 {
			exit(0, "Process 0 HcclGetRootInfo failed, notify all processes to exit.")
		}
		exit(0, fmt.Sprintf("Process %d received invalid data from root process 0", rank))
	case "communicator":
		exit(0, "hccl interface return err ./common/src/hccl_test_common.cc:600, retcode: 7")
	case "hang":
		time.Sleep(2 * time.Minute) // longer than any test's deadline, yet a stray one ends by itself
		os.Exit(1)
	}
}

func failLate(way string) {
	switch way {
	case "collective":
		exit(0, "hccl interface return err ./opbase_test/hccl_allreduce_rootinfo_test.cc:130, retcode: 5",
			"hccl_op_base execute failed, Detailed logs are stored in the log path.")
	case "memory":
		exit(0, "acl interface return err ./common/src/hccl_test_common.cc:700, retcode: 207001.",
			"memory allocation error, Please check the size.")
	case "short":
		os.Exit(0)
	}
}
