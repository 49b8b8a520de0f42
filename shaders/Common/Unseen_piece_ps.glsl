With MSAA, llvmpipe shades a block of pixels even when none of them is covered or passes
the depth test, and it jumps over no branch. It does leave a loop. So work that repeats
is a loop of kilnTimes( n ) turns: one where kilnUnseen says that the result is not used,
not even for a derivative. On other devices it is the constant n, and the loop unrolls.

@piece( kiln_unseen )
#ifndef kilnTimes
#ifdef KILN_HELPER
bool kilnAllHelpers()
{
	float seen = float( !KILN_HELPER );
	seen += abs( dFdx( seen ) );
	return seen + abs( dFdy( seen ) ) == 0.0;
}
bool kilnUnseen = kilnAllHelpers();
#else
const bool kilnUnseen = false;
#endif
#define kilnTimes( n ) ( kilnUnseen ? 1 : n )
#endif
@end
