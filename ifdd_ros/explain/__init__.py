"""Why a policy gives its commands, in words."""
