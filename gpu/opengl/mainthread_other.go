//go:build !linux && !darwin

package opengl

func mayUseGLFW() bool { return true }
