from glob import glob

from setuptools import find_packages, setup

NAME = "ifdd_ros"
MESSAGES = ["std-msgs", "std-srvs", "sensor-msgs", "geometry-msgs", "diagnostic-msgs"]
MESSAGES += ["visualization-msgs", "nav-msgs"]
# We use the insides of these, and of rosbags and Numba: raise a bound once the tests pass on it.
MCAP, PYMAVLINK = "mcap>=1.6,<2", "pymavlink>=2.4.41,<2.5"
EXTRAS = {
    "ros": ["ros-rclpy[fastrtps]", MCAP, *(f"ros-{name}" for name in MESSAGES)],
    "logs": ["rosbags>=0.11.9,<0.12", MCAP, PYMAVLINK],
    "mavlink": [PYMAVLINK, "pyserial"],
    "plots": ["matplotlib", "jinja2"],
    "console": ["aiohttp>=3.9", "jinja2", "segno", "XStatic-Leaflet>=1.9.3"],
    "gym": ["gymnasium"],
    "dask": ["dask[distributed]"],
}
EXTRAS["all"] = sorted({package for extra in EXTRAS.values() for package in extra})
EXTRAS["dev"] = [
    *EXTRAS["all"],
    "hypothesis",
    "import-linter",
    "mypy",
    "pandas",
    "playwright",
    "psutil",
    "pymap3d",
    "pytest",
    "pytest-xdist",
    "pyulog",
    "ruff",
    "types-PyYAML",
]

setup(
    name=NAME,
    version="0.2.0",
    description="Keeps a target under watch with a small UAV fleet, by Greedy-GQ-iFDD+ on ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]) + find_packages("sim"),
    package_dir={"ifdd_sim": "sim/ifdd_sim"},
    package_data={"": ["py.typed", "*.xml", "*.html", "*.css", "*.js", "static/*", "templates/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*.*")),
        (f"lib/{NAME}", glob("scripts/*")),
    ],
    install_requires=[
        "numba>=0.57,<0.69",
        "numpy>=1.21",
        "pyyaml",
        "rich",
        "scipy",
        "shapely>=1.8",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["ifdd-ros = ifdd_ros.cli.main:main"]},
)
