//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The node claims two processors, whatever it has. A job of the partition
// "urgent" preempts the others, and a requeued one waits 5 s instead of 120.
const slurmConf = `ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
StateSaveLocation=DIR
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
MinJobAge=3600
NodeName=localhost CPUs=2
PartitionName=main Nodes=localhost Default=YES PriorityTier=1
PartitionName=urgent Nodes=localhost PriorityTier=2
`

// A slurm is a real cluster of one node, with a network and process numbers of
// its own. So it listens on a loopback that nothing else can reach, which is why
// it needs no authentication, and all its processes end with it.
type slurm struct {
	*command
	conf string
}

func startSlurm(t *testing.T) *slurm {
	t.Helper()
	isolated := []string{"unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"}
	err := exec.Command(isolated[0], append(isolated[1:], "true")...).Run()
	for _, name := range []string{"slurmctld", "slurmd", "sbatch", "ip", "nsenter"} {
		_, missing := exec.LookPath(name)
		err = errors.Join(err, missing)
	}
	if err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("this needs root, and Debian's slurmctld, slurmd, slurm-client and iproute2: %v", err)
	}
	dir, err := os.MkdirTemp("", "slurm") //nolint:usetesting // a test's own folder can be too long for the sockets in it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &slurm{conf: filepath.Join(dir, "slurm.conf")}
	write(t, dir, "slurm.conf", strings.ReplaceAll(slurmConf, "DIR", dir))
	// Slurm's name look-ups fail on a machine whose only address is 127.0.0.1.
	s.command = start(t, dir, append(isolated, "env", "SLURM_CONF="+s.conf, "sh", "-ec",
		"hostname localhost; ip link set lo up; ip addr add 127.0.0.2/8 dev lo; mkdir spool; "+
			"slurmctld -D & slurmd -D & touch ready; wait")...)
	t.Cleanup(func() { s.signal(os.Kill) })
	s.until("Slurm starts", func() bool { return exists(dir, "ready") })
	s.await(dir, "idle", "sinfo", "-h", "-p", "main", "-o", "%T")
	return s
}

// enter returns the arguments that run a command on the cluster, in dir.
func (s *slurm) enter(dir string, argv ...string) []string {
	ns := fmt.Sprintf("/proc/%d/ns/", s.cmd.Process.Pid)
	return append([]string{"nsenter", "--net=" + ns + "net", "--uts=" + ns + "uts", "--mount=" + ns + "mnt",
		"--pid=" + ns + "pid_for_children",
		"env", "-C", dir, "SLURM_CONF=" + s.conf, "HYBRIDNET_STORE=", "HYBRIDNET_DEVICE=cpu"}, argv...)
}

func (s *slurm) try(dir string, argv ...string) (string, error) {
	argv = s.enter(dir, argv...)
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (s *slurm) run(dir string, argv ...string) string {
	s.t.Helper()
	out, err := s.try(dir, argv...)
	if err != nil {
		s.t.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return out
}

// await waits until a command succeeds with the given output.
func (s *slurm) await(dir, want string, argv ...string) {
	s.t.Helper()
	s.until(fmt.Sprintf("%q gives %q", argv, want), func() bool {
		time.Sleep(200 * time.Millisecond)
		out, err := s.try(dir, argv...)
		return err == nil && out == want
	})
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
