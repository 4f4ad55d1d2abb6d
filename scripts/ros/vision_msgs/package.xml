<?xml version="1.0"?>
<package format="3">
  <name>vision_msgs</name>
  <version>0.1.0</version>
  <description>The vision messages that Rowsight sends, for the ROS 2 wheels, which lack them.</description>
  <maintainer email="maintainers@rowsight.example">Rowsight maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
