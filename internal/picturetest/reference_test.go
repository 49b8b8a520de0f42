package picturetest

import "math"

// This file restates the specifications' formulas in their own form, for a
// surface whose normal is +Z. It shares no algebra with the shaders.

func mul(a, b vec) vec { return vec{a[0] * b[0], a[1] * b[1], a[2] * b[2]} }

func mix(a, b vec, t float64) vec { return a.Mul(1 - t).Add(b.Mul(t)) }

func largest(v vec) float64 { return max(v[0], v[1], v[2]) }

func fresnel(f0 vec, cosine float64) vec { return mix(f0, grey(1), math.Pow(1-math.Abs(cosine), 5)) }

// specularBRDF is glTF's, with KHR_materials_anisotropy's alphas along X and Y.
func specularBRDF(l, v vec, alphaX, alphaY float64) float64 {
	h := l.Add(v).Normalize()
	d := 1 / (math.Pi * alphaX * alphaY * math.Pow(vec{h[0] / alphaX, h[1] / alphaY, h[2]}.LenSqr(), 2))
	lambda := func(w vec) float64 { return (vec{w[0] * alphaX, w[1] * alphaY, w[2]}.Len()/w[2] - 1) / 2 }
	return d / (1 + lambda(l) + lambda(v)) / (4 * l[2] * v[2])
}

// surface is the core model with KHR_materials_specular and _ior.
type surface struct {
	base                     vec
	metallic, roughness, ior float64
	specular                 float64
	specularColor            vec
}

func core(base vec, metallic, roughness float64) surface {
	return surface{base, metallic, roughness, 1.5, 1, grey(1)}
}

func (s surface) brdf(l, v vec) vec {
	alpha, cosine := s.roughness*s.roughness, v.Dot(l.Add(v).Normalize())
	lobe := specularBRDF(l, v, alpha, alpha)
	root := (1 - s.ior) / (1 + s.ior)
	fr := fresnel(s.specularColor.Mul(root*root), cosine).Mul(s.specular)
	dielectric := s.base.Mul((1 - largest(fr)) / math.Pi).Add(fr.Mul(lobe))
	return mix(dielectric, fresnel(s.base, cosine).Mul(lobe), s.metallic)
}

// sheenBRDF is KHR_materials_sheen's, for white.
func sheenBRDF(l, v vec, roughness float64) float64 {
	alpha, h := roughness*roughness, l.Add(v).Normalize()
	fit := func(x float64) float64 {
		k := func(rough, smooth float64) float64 { return rough + (smooth-rough)*(1-alpha)*(1-alpha) }
		return k(21.5473, 25.3245)/(1+k(3.82987, 3.32435)*math.Pow(x, k(0.19823, 0.16801))) + k(-1.97760, -1.27393)*x + k(-4.32054, -4.85967)
	}
	lambda := func(cosine float64) float64 {
		if cosine < 0.5 {
			return math.Exp(fit(cosine))
		}
		return math.Exp(2*fit(0.5) - fit(1-cosine))
	}
	d := (2 + 1/alpha) * math.Pow(1-h[2]*h[2], 0.5/alpha) / (2 * math.Pi)
	return d / ((1 + lambda(l[2]) + lambda(v[2])) * 4 * l[2] * v[2])
}

// albedo integrates a BRDF over the hemisphere of light.
func albedo(brdf func(l vec) float64) (sum float64) {
	const n = 20000
	for i := range n {
		z := (float64(i) + 0.5) / n
		y, x := math.Sincos(float64(i) * 2 * math.Pi * math.Phi)
		sum += brdf(vec{x * math.Sqrt(1-z*z), y * math.Sqrt(1-z*z), z}) * z * 2 * math.Pi / n
	}
	return sum
}

// filmReflectance sums Airy's formula for a film seen head on over the spectrum,
// with the colour matching functions of Wyman, Sloan and Shirley (2013).
func filmReflectance(filmIOR, baseIOR, thickness float64) vec {
	top, bottom := (1-filmIOR)/(1+filmIOR), (filmIOR-baseIOR)/(filmIOR+baseIOR)
	mean := (top*top + bottom*bottom - 2*top*top*bottom*bottom) / (1 - top*top*bottom*bottom)
	var xyz vec
	var luminance float64
	for nm := 380.0; nm < 780; nm++ {
		g := func(centre, below, above float64) float64 {
			return math.Exp(-math.Pow(min(nm-centre, 0)/below+max(nm-centre, 0)/above, 2) / 2)
		}
		response := vec{
			1.056*g(599.8, 37.9, 31.0) + 0.362*g(442.0, 16.0, 26.7) - 0.065*g(501.1, 20.4, 26.2),
			0.821*g(568.8, 46.9, 40.5) + 0.286*g(530.9, 16.3, 31.1),
			1.217*g(437.0, 11.8, 36.0) + 0.681*g(459.0, 26.0, 13.8),
		}
		beat := 2 * top * bottom * math.Cos(4*math.Pi*filmIOR*thickness/nm)
		xyz = xyz.Add(response.Mul((top*top+bottom*bottom+beat)/(1+top*top*bottom*bottom+beat) - mean))
		luminance += response[1]
	}
	toRGB := [3]vec{{3.2405, -1.5371, -0.4985}, {-0.9693, 1.8760, 0.0416}, {0.0556, -0.2040, 1.0572}}
	return grey(mean).Add(times(toRGB, xyz).Mul(1 / luminance))
}

func times(rows [3]vec, v vec) vec { return vec{rows[0].Dot(v), rows[1].Dot(v), rows[2].Dot(v)} }

func aces(c vec) vec {
	c = times([3]vec{{0.59719, 0.35458, 0.04823}, {0.07600, 0.90834, 0.01566}, {0.02840, 0.13383, 0.83777}}, c.Mul(1/0.6))
	for i, a := range c {
		c[i] = (a*(a+0.0245786) - 0.000090537) / (a*(0.983729*a+0.432951) + 0.238081)
	}
	return times([3]vec{{1.60475, -0.53108, -0.07367}, {-0.10208, 1.10813, -0.00605}, {-0.00327, -0.07276, 1.07602}}, c)
}

func neutral(c vec) vec {
	const f90, start, desaturation = 0.04, 0.8 - 0.04, 0.15
	offset := f90
	if x := min(c[0], c[1], c[2]); x <= 2*f90 {
		offset = x - x*x/(4*f90)
	}
	c = c.Sub(grey(offset))
	peak := largest(c)
	if peak <= start {
		return c
	}
	newPeak := 1 - (1-start)*(1-start)/(peak+1-2*start)
	return mix(grey(newPeak), c.Mul(newPeak/peak), 1/(desaturation*(peak-newPeak)+1))
}
