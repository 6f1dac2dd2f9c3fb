package cpu

// Lanes are a device's threads, each as a device of its own. Work that falls into independent parts
// runs faster on them, since a part stays in one core's cache and no operation waits for another core.
// They share matrices with the device, but may write only to their own while they run.
type Lanes struct {
	Devices []*Device
	team    *team
}

// Threads returns how many d has.
func (d *Device) Threads() int { return d.team.size() }

// Lanes returns a new one for each of d's threads.
func (d *Device) Lanes() Lanes {
	l := Lanes{team: d.team}
	for range d.Threads() {
		l.Devices = append(l.Devices, newDevice(d.level, 1))
	}
	return l
}

// Run calls work for each of the first n lanes, at once.
func (l Lanes) Run(n int, work func(lane int)) { l.team.run(laneJob(work), n) }

type laneJob func(lane int)

func (j laneJob) task(_, lane int) { j(lane) }
