"""A stand-in kernel's body never runs, so only its signature needs anything."""
constexpr = object()
