cmake_minimum_required(VERSION 3.16)
project(rowsight_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Plant.msg
  msg/PlantArray.msg
  msg/Pulse.msg
  msg/SpraySchedule.msg
  msg/Strike.msg
  msg/StrikeSchedule.msg
  msg/Stroke.msg
  msg/TrayPlan.msg
  msg/TrayStatus.msg
  msg/TrayTrigger.msg
  msg/ValveCommand.msg
  msg/ValveStatus.msg
  srv/TrayRequest.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
