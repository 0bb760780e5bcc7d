rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration:
    nanoseconds: 9150000000000
  files:
  - duration:
      nanoseconds: 9150000000000
    message_count: 1166
    path: 2027-01-02_18-59-33_0.mcap
    starting_time:
      nanoseconds_since_epoch: 0
  message_count: 1166
  relative_file_paths:
  - 2027-01-02_18-59-33_0.mcap
  starting_time:
    nanoseconds_since_epoch: 0
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 3
    topic_metadata:
      name: /demo17996/policy_server/events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav1/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav1/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav1/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav2/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav2/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav2/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav3/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav3/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav3/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav4/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav4/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 61
    topic_metadata:
      name: /demo17996/uav4/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 1
    topic_metadata:
      name: /demo17996/uav1/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 62
    topic_metadata:
      name: /demo17996/uav1/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 28
    topic_metadata:
      name: /demo17996/uav1/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 1
    topic_metadata:
      name: /demo17996/uav2/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 62
    topic_metadata:
      name: /demo17996/uav2/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 25
    topic_metadata:
      name: /demo17996/uav2/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 1
    topic_metadata:
      name: /demo17996/uav3/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 62
    topic_metadata:
      name: /demo17996/uav3/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 28
    topic_metadata:
      name: /demo17996/uav3/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 1
    topic_metadata:
      name: /demo17996/uav4/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 62
    topic_metadata:
      name: /demo17996/uav4/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 29
    topic_metadata:
      name: /demo17996/uav4/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 61
    topic_metadata:
      name: /demo17996/policy_server/decisions
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 8
    topic_metadata:
      name: /diagnostics
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  version: 5
