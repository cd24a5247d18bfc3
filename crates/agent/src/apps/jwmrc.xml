<?xml version="1.0"?>
<JWM>
  <RootMenu onroot="13"><Program label="Terminal">xterm -fa Monospace -fs 11</Program></RootMenu>
  <Tray x="0" y="-1" height="28"><TrayButton label="Menu">root:1</TrayButton><TaskList maxwidth="240"/></Tray>
  <Desktops width="1" height="1"><Background type="solid">#2b3340</Background></Desktops>
  <FocusModel>click</FocusModel>
  <Key mask="A" key="Tab">nextstacked</Key>
  <Key mask="A" key="F4">close</Key>
  <Mouse context="title" button="1">move</Mouse>
  <Mouse context="title" button="11">maximize</Mouse>
  <Mouse context="border" button="1">resize</Mouse>
  <Mouse context="close" button="-1">close</Mouse>
  <Mouse context="maximize" button="-1">maximize</Mouse>
  <Mouse context="minimize" button="-1">minimize</Mouse>
</JWM>
