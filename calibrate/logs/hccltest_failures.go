package logs

import "hcclsim/internal/lazyregexp"

// symptom is a line that tells of a failure.
type symptom struct {
	pattern *lazyregexp.Regexp
	meaning string
	fatal   bool // rows that follow it in the run cannot be trusted
}

// symptoms are tried in order, on a line without its launcher's prefix.
var symptoms = []symptom{
	{lazyregexp.New(`invalid option|unrecognized option|non-option ARGV-elements:|error in parse_cmd_line`), "unknown flag", false},
	{lazyregexp.New(`^Error:|^invalid |error in check_cmd_line`), "bad flag value", false},
	{lazyregexp.New(`^Check whether |error in get_env`), "bad environment variable", false},
	{lazyregexp.New(`error in device_init`), "a device could not be opened", true},
	{lazyregexp.New(`HcclGetRootInfo failed|received invalid data from root process`), "no root info, as with a bad HCCL variable", true},
	{lazyregexp.New(`error in init_hcclComm`), "the communicator could not be created", true},
	{lazyregexp.New(`hccl_op_base execute failed`), "a collective failed", true},
	{lazyregexp.New(`memory allocation error`), "out of device memory", true},
	{lazyregexp.New(`interface return err.*retcode: 7\b`), "a call failed, perhaps because an earlier run left processes behind", true},
	{lazyregexp.New(`hccl interface return err`), "an HCCL call failed", true},
	{lazyregexp.New(`acl interface return err`), "a device call failed", true},
	{lazyregexp.New(`This is an error in `), "the test failed", true},
	{lazyregexp.New(`total err is [1-9]|check result failed`), wrongResult, false},
	{lazyregexp.New(`error while loading shared libraries`), "a library is missing", true},
	{
		lazyregexp.New(`BAD TERMINATION|Segmentation fault|exited on signal|exited with non-zero status|MPI_ABORT was invoked|srun: error:`),
		"a process ended abnormally", true,
	},
}

const wrongResult = "wrong result"

// rankVerdict is how a rank other than the root reports a wrong result. The cells of a row follow, the size first.
var rankVerdict = lazyregexp.New(`rank[_ ]id (\d+), check result failed,\s*(\d+)\s*\|`)

func symptomOf(line string) (symptom, bool) {
	for _, s := range symptoms {
		if s.pattern.MatchString(line) {
			return s, true
		}
	}
	return symptom{}, false
}
