package scene

import "math"

// instancesPerJob keeps the cost of handing out a job small beside the job.
const instancesPerJob = 16

// poses is the scratch of Animate.
type poses struct {
	// step is the seconds that SamplePoses looked ahead, until ApplyPoses.
	step    float64
	results []poseResult // by job
	changed []nodeSet    // by an instance that is posed on its own
}

// poseResult is what a job leaves for the scene's thread to finish.
type poseResult struct {
	changed    []nodeSet
	unfinished []*Instance
}

// Animate advances the playing instances by so many seconds.
func (s *Scene) Animate(seconds float64) {
	s.SamplePoses(seconds, nil)
	s.ApplyPoses(nil)
}

// SamplePoses is the first half of [Scene.Animate]. It changes nothing that can be
// seen, so it may run beside methods that only read, though not beside itself.
func (s *Scene) SamplePoses(seconds float64, p Parallel) {
	if s.poses.step = 0; seconds != 0 && finite64(seconds) {
		s.poses.step = seconds
		s.eachPlaying(p, s.update.sampleJob)
	}
}

func (s *Scene) eachPlaying(p Parallel, job func(int)) {
	if len(s.playing) > 0 {
		const nodesPerProperty = 2                          // in time
		each := len(s.playing[0].player.rig.properties) + 4 // one stands for all, to save visiting them
		p.run(jobsFor(len(s.playing), instancesPerJob), len(s.playing)*each*nodesPerProperty, job)
	}
}

func (s *Scene) samplePoses(job int) {
	for _, in := range partOf(s.playing, job, instancesPerJob) {
		in.player.sample(s.poses.step)
		in.player.sampled = true
	}
}

// ApplyPoses is the other half, which moves the instances on. The scene may have
// changed since [Scene.SamplePoses].
func (s *Scene) ApplyPoses(p Parallel) {
	if s.poses.step == 0 {
		return
	}
	jobs := jobsFor(len(s.playing), instancesPerJob)
	for len(s.poses.results) < jobs {
		s.poses.results = append(s.poses.results, poseResult{})
	}
	s.eachPlaying(p, s.update.applyJob)
	s.poses.step = 0
	for _, result := range s.poses.results[:jobs] {
		s.touchAll(result.changed)
		for _, in := range result.unfinished {
			if in.applyOthers(); in.Ended() {
				in.Pause()
			}
		}
		clear(result.unfinished)
	}
}

func (s *Scene) applyPoses(job int) {
	result := &s.poses.results[job]
	changed, unfinished := result.changed[:0], result.unfinished[:0]
	for _, in := range partOf(s.playing, job, instancesPerJob) {
		p := &in.player
		if !p.sampled {
			p.sample(s.poses.step)
		}
		p.sampled = false
		changed = in.applyTransforms(changed)
		if p.advance(s.poses.step); p.ended() || len(p.rig.properties) > p.rig.transforms {
			unfinished = append(unfinished, in)
		}
	}
	*result = poseResult{changed, unfinished}
}

func finite64(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
