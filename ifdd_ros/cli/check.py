"""`ifdd-ros check`"""

import argparse
from pathlib import Path

from ifdd_ros.cli import common, node_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    node_arguments.add_node_arguments(parser)
    parser.add_argument("--policy", metavar="FILE", help="the policy that is to fly")
    parser.add_argument(
        "--seconds",
        type=common.whole_number(0, 600),
        default=6,
        help="how long to wait for the topics; 0 checks the files alone (default: 6)",
    )
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    settings, given = node_arguments.node_settings(args, "policy_server", "policy")
    from ifdd_ros.nodes.preflight import check

    policy = args.policy or given.get("policy")
    ros_args = node_arguments.ros_arguments(args)
    findings = check(settings, Path(str(policy)) if policy else None, args.seconds, ros_args)
    findings.sort(key=lambda finding: not finding.blocking)
    blocking = sum(finding.blocking for finding in findings)
    lines = [f"{'FAIL' if f.blocking else 'note'}  {f.subject}: {f.text}" for f in findings]
    passed = "Ready to fly." if args.seconds else "The files are in order."
    lines.append(f"Not ready: {blocking} to mend." if blocking else passed)
    result = {"ready": not blocking, "findings": [finding._asdict() for finding in findings]}
    common.emit(args, result, "\n".join(lines))
    return 1 if blocking else 0
