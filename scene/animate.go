package scene

import "math"

// instancesPerJob keeps the cost of handing out a job small beside the job.
const instancesPerJob = 16

// Animate advances the playing instances by so many seconds.
func (s *Scene) Animate(seconds float64) {
	s.SamplePoses(seconds, nil)
	s.ApplyPoses()
}

// SamplePoses is the costly half of [Scene.Animate]. It changes nothing that can be
// seen, so it may run beside methods that only read, though not beside itself.
func (s *Scene) SamplePoses(seconds float64, p Parallel) {
	if s.step = seconds; seconds == 0 || !finite64(seconds) {
		s.step = 0
		return
	}
	properties := 0
	if len(s.playing) > 0 { // one stands for all, to save visiting each
		properties = len(s.playing) * max(len(s.playing[0].player.rig.properties), 4)
	}
	p.run(jobsFor(len(s.playing), instancesPerJob), 4*properties, s.update.sampleJob)
}

func (s *Scene) samplePoses(job int) {
	for _, in := range partOf(s.playing, job, instancesPerJob) {
		in.player.sample(s.step)
		in.player.sampled = true
	}
}

// ApplyPoses is the other half, which moves the instances on. The scene may have
// changed since [Scene.SamplePoses].
func (s *Scene) ApplyPoses() {
	if s.step == 0 {
		return
	}
	for i := 0; i < len(s.playing); {
		in := s.playing[i]
		p := &in.player
		if !p.sampled {
			p.sample(s.step)
		}
		p.sampled = false
		in.apply()
		if p.advance(s.step); p.ended() {
			in.Pause() // which puts another in its place
		} else {
			i++
		}
	}
	s.step = 0
}

func finite64(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
